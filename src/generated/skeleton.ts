// Generated from schemas/skeleton.schema.json by `npm run generate`. Do not edit.

export type SkeletonPart = {
  path?: ".wopal-space";
  files?:
    | {
        template: string;
        target: string;
        [k: string]: unknown;
      }[]
    | null;
  dirs?:
    | {
        path: string;
        keep?: string[];
        [k: string]: unknown;
      }[]
    | null;
  [k: string]: unknown;
} | null;

/**
 * An ontology's description of what a space starts with. Unknown keys are ignored.
 */
export interface SkeletonSchema {
  runtime?: SkeletonPart;
  space?: SkeletonPart;
  [k: string]: unknown;
}
