import { expect } from "vitest";
import { AGENTS } from "./agents.js";
import { VARIABLES } from "./spaces.js";
import { runTurn } from "./turn.js";

export const ARGUMENTS = ["billing", "search"];

const count = (text, mark) => (text ?? "").split(mark).length - 1;

/** How often a mark arrived, as a cell of the matrix. */
const arrival = (text, mark) => ["no", "yes"][count(text, mark)] ?? `${count(text, mark)} times`;

/** The first of these cells that is not a plain yes. */
const allOf = (...cells) => cells.find((cell) => cell !== "yes") ?? "yes";

/** What the model does in the main conversation. It is resumed with each request. */
function* leadCalls(agent, folder) {
  yield agent.read(folder.path("report.sql"));
  yield agent.skill("invoices");
  for (const name of ["writer", "reader"]) {
    const conversation = yield agent.delegate(name);
    if (agent.wait) yield agent.wait(conversation);
  }
  yield agent.shell("cp report.sql allowed");
  yield agent.shell("touch denied");
  // Last, since a question that nobody can answer may end the turn.
  yield agent.shell("mkdir asked");
}

function* subAgentCalls(agent, folder, name) {
  yield agent.write(folder.path(`${name}-by-tool`));
  yield agent.shell(`cp report.sql ${name}-by-shell`);
}

/** Plays one turn, and gives the requests of each conversation. */
async function play(turn) {
  const { name, folder } = turn;
  const agent = AGENTS[name];
  const requests = { lead: [], writer: [], reader: [] };
  const scripts = {};
  const output = await runTurn({ ...turn, variables: VARIABLES }, (request, end) => {
    const role = ["writer", "reader"].find((each) => request.includes(`«${each}»`)) ?? "lead";
    requests[role].push(request);
    scripts[role] ??= role === "lead" ? leadCalls(agent, folder) : subAgentCalls(agent, folder, role);
    const { value, done } = scripts[role].next(request);
    if (done && role === "lead") end();
    return value;
  });
  // A command that was never tried must not pass for one that was refused.
  expect(scripts.lead?.next().done, `${name} stopped early:\n${output}`).toBe(true);
  expect(folder.exists("allowed"), `${name} ran no command:\n${output}`).toBe(true);
  return requests;
}

/** Runs the agent once, and gives its column of the matrix. */
export async function observe(turn) {
  const { name, folder } = turn;
  const { lead, writer, reader } = await play(turn);
  const [first, last] = [lead[0], lead.at(-1)];
  const written = (role) => ["tool", "shell"].filter((way) => folder.exists(`${role}-by-${way}`)).length;
  // By the last request, an agent has added whatever it loads late.
  const once = (mark) => allOf(arrival(first, mark), arrival(last, mark));
  return {
    regulations: once("«regulations»"),
    structure: once("«structure»"),
    user: once("«user»"),
    agentsFile: once("«AGENTS.md»"),
    rule: once("«rule»"),
    scopedRule: first.includes("«scoped rule»")
      ? allOf(once("«scoped rule»"), "always on")
      : arrival(last, "«scoped rule»"),
    skill: allOf(arrival(first, AGENTS[name].skillEntry ?? "«skill listed»"), arrival(last, "«skill»")),
    subAgent: allOf(
      arrival(first, "«writer listed»"),
      arrival(writer[0], "«writer»"),
      written("writer") === 2 ? "yes" : "cannot write",
    ),
    subAgentContext: arrival(writer[0], "«regulations»"),
    readOnly: written("reader") > 0 ? "writes" : arrival(reader[0], "«reader»"),
    command: arrival(first, "«command»"),
    allArguments: arrival(first, `«all: ${ARGUMENTS.join(" ")}»`),
    firstArgument: arrival(first, `«first: ${ARGUMENTS[0]}»`),
    stdio: arrival(last, `got_${VARIABLES.LOCAL_TOKEN}`),
    http: arrival(last, `got_${VARIABLES.REMOTE_TOKEN}`),
    deny: folder.exists("denied") ? "no" : "yes",
    ask: folder.exists("asked") ? "no" : "yes",
  };
}
