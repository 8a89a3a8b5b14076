#!/usr/bin/env node
// The scheduled check runs this with its result on standard input. Put your pager or chat hook here.
import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const { data } = await json(process.stdin);
const lines = [
  `${new Date().toISOString()} ${data.summary}`,
  ...data.changes.map(({ id, summary }) => `  ${id}: ${summary}`),
];
appendFileSync(join(homedir(), "wopal-alerts.log"), `${lines.join("\n")}\n`);
