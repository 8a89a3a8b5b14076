import { engineAdvice } from "../engine/find.js";
import { loadManifest } from "../manifest/load.js";
import { glanceAtChecks } from "../reconcile/check-records.js";
import { makePlan } from "../reconcile/plan.js";
import { glanceAtSpaces } from "../reconcile/status.js";
import { list } from "../ui/report.js";
import { checkLines, statusText } from "../ui/status.js";
import { whileWorking } from "../ui/terminal.js";
import { command, reporting } from "./command.js";

export const statusCommand = command(
  "status",
  "Show each space at a glance: its layer, own changes and drift; and the last check.",
  "wopal status",
).action(
  reporting(async (flags) => {
    const manifest = await loadManifest(flags);
    const planned = await whileWorking("Looking", makePlan(manifest, { scope: {} }));
    const { plan } = planned;
    const spaces = glanceAtSpaces(manifest, planned);
    const checks = glanceAtChecks(manifest, new Date());
    const installEngine = engineAdvice(manifest.home);
    const remarks = installEngine ? [`No engine is installed. To get one: ${installEngine}`] : [];
    return {
      data: {
        manifest: plan.manifest,
        home: plan.home,
        inSync: plan.changes.length === 0,
        ...list(spaces),
        ...checks,
        installEngine,
      },
      text: statusText(plan, spaces, [...checkLines(checks, new Date()), ...remarks]),
    };
  }),
);
