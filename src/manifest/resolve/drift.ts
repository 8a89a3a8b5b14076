import type { DriftConfig } from "../../generated/manifest.js";
import { startsAtHome } from "../expand.js";
import type { Drift } from "../model.js";
import type { Key } from "./key.js";
import { isSkipped } from "./when.js";

const DAY = 24 * 60;
const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: DAY };

export function resolveDrift(config: DriftConfig, key: Key, profile: string | undefined): Drift {
  return {
    everyMinutes: minutesOf(config.every ?? "1h", key.at("every")),
    heal: config.heal ?? false,
    notify: config.notify && resolveCommand(config.notify, key.at("notify", 0)),
    skipped: isSkipped(config.when, profile),
  };
}

function minutesOf(every: string, key: Key): number {
  const [, count, unit = ""] = /^(\d+) ?([mhd])$/.exec(every) ?? [];
  const minutes = Number(count) * (UNIT_MINUTES[unit] ?? 0);
  if (!(minutes >= 1 && minutes <= 28 * DAY)) {
    key.refuse(`"${every}" is not a time from 1m to 28d`, "Write whole minutes, hours or days: 30m, 1h or 1d.");
  }
  return minutes;
}

/** A bare program name is looked up when it runs. A link is kept, since a program may act on the name it is called by. */
function resolveCommand([program = "", ...args]: string[], key: Key): string[] {
  if (program === "") key.refuse("the program's name is empty", "Name a program, such as ./alert.sh.");
  return [/[/\\]/.test(program) || startsAtHome(program) ? key.absolutePath(program) : program, ...args];
}
