// Loaded with `node --require`: gives a process the host name TEST_HOST, and a clock that is TEST_HOURS_AHEAD ahead.
require("node:os").hostname = () => process.env.TEST_HOST;
require("node:module").syncBuiltinESMExports();

const RealDate = Date;
const now = () => RealDate.now() + Number(process.env.TEST_HOURS_AHEAD ?? 0) * 3_600_000;
globalThis.Date = new Proxy(RealDate, {
  construct: (_, args) => new RealDate(...(args.length > 0 ? args : [now()])),
  get: (_, key) => (key === "now" ? now : RealDate[key]),
});
