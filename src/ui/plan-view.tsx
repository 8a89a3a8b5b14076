import { Box, renderToString, Text } from "ink";
import type { ReactElement } from "react";
import { listed } from "../common/text.js";
import type { Plan } from "../generated/plan.js";
import { inOrderOfImportance, nounOf } from "./capabilities.js";
import { changeLabels, safeLine, widthOf } from "./layout.js";
import { planParts } from "./plan.js";
import { paint, paintAs } from "./style.js";

const MOST_NAMED = 6;

/** A long plan scrolls off the screen, so its end repeats what runs code and what is blocked. */
function warnings(plan: Plan): [title: string, names: string][] {
  const code = plan.changes.flatMap(({ capabilities = [] }) => capabilities.filter(({ runsCode }) => runsCode));
  const blocked = plan.changes.filter(({ action }) => action === "blocked").map(({ id }) => id);
  const lists: [string, string[]][] = [
    [paint("yellow", "Runs code"), inOrderOfImportance(code).map((one) => `${nounOf(one)} ${one.name}`)],
    [paintAs("blocked", "Blocked"), blocked.map(changeLabels(plan))],
  ];
  return lists.flatMap(([title, names]) =>
    names.length > 0 ? [[title, safeLine(listed([...new Set(names)], MOST_NAMED))]] : [],
  );
}

/** Lines that are wrapped already. A command may be wider than the window, so that it can be pasted. */
function Block({ lines }: { lines: string[] }): ReactElement {
  return (
    <Box width={lines.reduce((widest, line) => Math.max(widest, widthOf(line)), 1)} flexShrink={0}>
      <Text>{lines.join("\n")}</Text>
    </Box>
  );
}

function PlanView({ plan, columns }: { plan: Plan; columns: number }): ReactElement {
  const { places, sections, totals } = planParts(plan, { width: columns });
  const found = warnings(plan);
  return (
    <Box flexDirection="column" gap={1}>
      {[places, ...sections].map((lines) => (
        <Block key={lines.join("\n")} lines={lines} />
      ))}
      {found.length > 0 && (
        <Box
          flexDirection="column"
          borderStyle="bold"
          borderTop={false}
          borderRight={false}
          borderBottom={false}
          paddingLeft={1}
        >
          {found.map(([title, names]) => (
            <Box key={title}>
              <Box width={11} flexShrink={0}>
                <Text>{title}</Text>
              </Box>
              <Box width={Math.max(2, columns - 13)}>
                <Text>{names}</Text>
              </Box>
            </Box>
          ))}
        </Box>
      )}
      <Block lines={totals} />
    </Box>
  );
}

/** The plan is drawn once and printed. Ink would clear the scrollback to redraw one that is taller than the window. */
export function drawPlan(plan: Plan, columns: number): string {
  return renderToString(<PlanView plan={plan} columns={columns} />, { columns });
}
