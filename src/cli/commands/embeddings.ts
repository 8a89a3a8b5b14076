import { resolve } from "node:path";
import { Option } from "commander";
import { printable } from "../../common/text.js";
import { displayPath } from "../../host/paths.js";
import { findHome } from "../../manifest/find.js";
import { command, commandGroup, reporting } from "../command.js";

const install = command(
  "install",
  "Install LanceDB and an embedding model into the home (about 720 MB), without a question.",
  "wopal embeddings install",
  "wopal embeddings install --from ~/models/granite-embedding-107m-multilingual",
)
  .option("--from <folder>", "copy the model from this folder, instead of downloading it from Hugging Face")
  .addOption(new Option("--no-model", "install only LanceDB, for use with an embedding service").conflicts("from"))
  .action(
    reporting<{ from?: string; model: boolean }>(async (flags) => {
      const { installLanceDb, installModel, lanceDbFolder, modelFolder } = await import("../../memory/install.js");
      const { showInstall } = await import("../../ui/install.js");
      const home = await findHome(flags);
      const from = flags.from === undefined ? undefined : resolve(flags.from);
      await showInstall((onProgress) =>
        flags.model ? installModel({ home, env: process.env, from, onProgress }) : installLanceDb(home, onProgress),
      );
      const place = printable(displayPath(home));
      return {
        data: { lanceDb: lanceDbFolder(home), model: flags.model ? modelFolder(home) : null },
        text: flags.model
          ? `LanceDB and the model are installed in ${place}. From the next message, memory is also recalled by meaning.`
          : `LanceDB is installed in ${place}.`,
      };
    }),
  );

export const embeddingsCommands = commandGroup(
  "embeddings",
  "Set up the recall of memory by meaning.",
  "wopal embeddings install",
  [install],
);
