import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

export interface Secret {
  start: number;
  end: number;
  /** It has a credential's shape, but is the kind of stand-in that documentation uses. */
  placeholder: boolean;
}

/** One obeys `secretlint-disable` comments. The other reads from disk, and the private-key rule finds its keys too. */
const LEFT_OUT = ["@secretlint/secretlint-rule-filter-comments", "@secretlint/secretlint-rule-gcp"];
const DETECTORS = rules.filter(({ meta }) => !LEFT_OUT.includes(meta.id));

const STAND_IN = /(.)\1{5}|123456|abcdef|example|placeholder|your|change_?me|redacted|dummy|[<>*…]|\.\.\./i;
const WORDS = /^(?:[a-z_-]+|[A-Z_-]+)$/;
const URL_PASSWORD = /^[\w:+]+\/\/[^:/]+:([^@]+)@([^/:?]+)/;

/**
 * Finds credentials with secretlint's recommended rules. They are called directly, because `lintSource` takes
 * quadratic time both in a file's matches (to drop doubles) and in the number of files (in its profiler).
 */
export async function findSecrets(filePath: string, content: string): Promise<Secret[]> {
  const secrets: Secret[] = [];
  const context = {
    createTranslator: () => (messageId: string, data: object) => ({ messageId, data }),
    report: ({ message, range }: { message: { messageId: string; data: object }; range: [number, number] }): void => {
      const [value = ""] = Object.values(message.data);
      // Some rules give a range that starts at the key's name and stops short of the value's end.
      const start = Math.max(content.indexOf(value, range[0]), range[0]);
      const placeholder = message.messageId !== "PrivateKey" && isPlaceholder(value);
      secrets.push({ start, end: start + value.length, placeholder });
    },
  };
  for (const detector of DETECTORS) {
    const handlers = detector.create(context as unknown as SecretLintRuleContext, {});
    await handlers.file?.({ filePath, content } as SecretLintSourceCode);
  }
  return secrets;
}

function isPlaceholder(value: string): boolean {
  const [, password, host] = URL_PASSWORD.exec(value) ?? [];
  if (password === undefined) return STAND_IN.test(value) || WORDS.test(value);
  const local = /^(?:localhost|127\.0\.0\.1|[^.]+)$/.test(host ?? "");
  return local || STAND_IN.test(password) || WORDS.test(password) || /pass|secret|^\[/i.test(password);
}
