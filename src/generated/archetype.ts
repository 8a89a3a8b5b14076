// Generated from schemas/archetype.schema.json by `npm run generate`. Do not edit.

export type References = (string | number)[] | null;

/**
 * assembly/archetypes/<type>.yaml: what a space of one type checks out. Unknown keys are ignored.
 */
export interface Archetype {
  /**
   * The skeleton's file in assembly/schemas.
   */
  schema?: string | null;
  agents?: References;
  skills?: References;
  rules?: References;
  commands?: References;
  mcp?: References;
  paths?: References;
  /**
   * By the section of the settings that lists them.
   */
  plugins?: {
    [k: string]: References;
  } | null;
  [k: string]: unknown;
}
