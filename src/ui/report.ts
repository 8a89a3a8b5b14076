import { inspect } from "node:util";
import { API_VERSION, asWopalError, type WopalError } from "../common/errors.js";
import { printable, printableJson, withoutCredentials } from "../common/text.js";
import { paint } from "./style.js";

/** A command's result. Text, JSON and the exit code all come from this one value. */
export interface Report {
  data: unknown;
  /** Ready for the terminal: other people's text in it has been through `printable`. */
  text?: string;
  /** The command failed part of the way. It exits with 1, and `data` says how far it got. */
  error?: WopalError;
  /** The text has said what the error says, so only JSON repeats it. */
  errorIsInText?: boolean;
  exitCode?: number;
}

interface OutputFlags {
  json?: boolean;
  debug?: boolean;
}

/** The envelope's form of a list. */
export function list<Item>(items: Item[]): { items: Item[]; total: number } {
  return { items, total: items.length };
}

function envelope(capability: string, { data, error }: Report): object {
  return {
    apiVersion: API_VERSION,
    capability,
    ok: !error,
    data,
    error: error && {
      code: error.code,
      message: withoutCredentials(error.message),
      suggestion: withoutCredentials(error.suggestion),
    },
  };
}

function errorText({ problems }: WopalError): string {
  const safe = (text: string, indent: string): string =>
    withoutCredentials(text).split("\n").map(printable).join(`\n${indent}`);
  return problems
    .map(({ place, cause, next }) => {
      const where = place ? `${paint("bold", safe(place, ""), process.stderr)}: ` : "";
      return `${where}${paint("red", safe(cause, "  "), process.stderr)}${next ? `\n  ${safe(next, "  ")}` : ""}`;
    })
    .join("\n");
}

/** Prints a report, and gives the exit code. */
export function printReport(capability: string, report: Report, { json, debug }: OutputFlags): number {
  if (json) {
    process.stdout.write(`${printableJson(envelope(capability, report))}\n`);
  } else {
    if (report.text) process.stdout.write(`${report.text}\n`);
    if (report.error && !report.errorIsInText) process.stderr.write(`${errorText(report.error)}\n`);
  }
  if (debug && report.error) process.stderr.write(`${withoutCredentials(inspect(report.error))}\n`);
  return report.error ? 1 : (report.exitCode ?? 0);
}

export function printFailure(capability: string, error: unknown, flags: OutputFlags): number {
  return printReport(capability, { data: undefined, error: asWopalError(error) }, flags);
}
