// Stands in for `debug` in the bundle. With DEBUG set, simple-git would print each call's environment, tokens included.
function createLog(namespace) {
  return Object.assign(() => {}, { namespace, extend: createLog });
}

module.exports = Object.assign(createLog, { formatters: {} });
