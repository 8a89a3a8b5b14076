import { readdirSync, readFileSync } from "node:fs";

export const schemas = readdirSync("schemas").map((fileName) => ({
  name: fileName.replace(".schema.json", ""),
  file: `schemas/${fileName}`,
  schema: JSON.parse(readFileSync(`schemas/${fileName}`, "utf8")),
}));
