// The demo that `npm start` applies. Everything it makes lies in .demo/, which git ignores.
import { defineConfig } from "wopal";

export default defineConfig({
  home: ".demo/home",
  ontologies: {
    starter: { source: "builtin:starter" },
  },
  spaces: {
    code: { path: ".demo/spaces/code", type: "coding" },
    blog: { path: ".demo/spaces/blog", type: "content" },
  },
});
