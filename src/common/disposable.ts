/** What interpreters, package managers and file browsers leave beside a person's files, and make again when needed. */
const DISPOSABLE =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|node_modules|\.DS_Store|Thumbs\.db|desktop\.ini|[^/]+\.pyc)(\/|$)/;

/** Whether an untracked path is nobody's work. It blocks no change, and goes to the backup when it has to go. */
export function isDisposable(path: string): boolean {
  return DISPOSABLE.test(path);
}
