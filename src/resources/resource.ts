import { WopalError } from "../common/errors.js";
import { blocked, type Finding } from "../core/plan.js";

/** One kind of thing that wopal keeps as declared. */
export type Resource<Subject> = (subject: Subject) => Promise<Finding[]>;

/** `observe` reads the machine and writes nothing; `diff` is pure. */
export function resource<Subject, Actual>(
  observe: (subject: Subject) => Actual | Promise<Actual>,
  diff: (subject: Subject, actual: Actual) => Finding[],
): Resource<Subject> {
  return async (subject) => diff(subject, await observe(subject));
}

/** A settings file that cannot be read blocks only the change to it. */
export function unlessUnreadable<Subject>(inner: Resource<Subject>, target: string, key: string): Resource<Subject> {
  return (subject) =>
    inner(subject).catch((error: unknown) => {
      if (!(error instanceof WopalError) || error.code !== "SETTINGS_INVALID") throw error;
      return [blocked(target, error.message, error.suggestion, key)];
    });
}
