import type { Problem } from "../common/errors.js";
import type { OntologyPin } from "../generated/lock.js";
import { MAIN } from "../git/run.js";
import { type WorktreeStatus, worktreeStatus } from "../git/status.js";
import { exists } from "../host/files.js";
import { COMMON_TYPE, type Space } from "../manifest/model.js";
import { NO_ADDITIONS, prepareAdditions } from "./additions.js";
import { typeBranch } from "./branches.js";
import type { OntologyContext } from "./context.js";
import type { Layer } from "./layer.js";
import { obtainPins, type PinNotice, pinMain, pinNotices } from "./pins.js";
import { planLayer } from "./plan-layer.js";
import { resolveTypes, type SpaceType } from "./types.js";

/** An ontology's pins, main and types as they will be after the plan. */
export interface PlannedOntology extends OntologyContext {
  pin: OntologyPin;
  pinNotices: PinNotice[];
  types: Map<string, SpaceType>;
  /** By type, parents first; `common` is main. Types without a branch share their parent's. */
  layers: Map<string, Layer>;
  main: Layer;
  /** Main has only what every type shares, and so makes a good base. */
  mainIsShared: boolean;
  /** The types that only spaces of `wopal.local` name, and that do not exist. */
  missingTypes: Map<string, Problem>;
}

async function checkoutOf({ clone }: OntologyContext, branch: string): Promise<WorktreeStatus | undefined> {
  const path = branch === MAIN && clone.state === "present" ? clone.path : clone.checkouts.get(branch);
  return path !== undefined && exists(path) ? worktreeStatus(path) : undefined;
}

/** `spaces` are those of this plan. A type that only others use is pinned, and gets no layer here. */
export async function planOntology(context: OntologyContext, spaces: Space[]): Promise<PlannedOntology> {
  const { ontology, clone } = context;
  const mainPin = await pinMain(context);
  await obtainPins(context, [mainPin.pin.commit]);
  const [{ types, pins, mainIsShared, missingTypes }, mainCheckout] = await Promise.all([
    resolveTypes(context, mainPin),
    checkoutOf(context, MAIN),
  ]);

  const layers = new Map<string, Layer>();
  const layerOf = async ({ name, parent, pin, declared, hasBranch }: SpaceType): Promise<Layer> => {
    const branch = typeBranch(name);
    const before = clone.branches.get(branch);
    const layer =
      layers.get(name) ??
      (parent && !hasBranch ? await layerOf(parent) : undefined) ??
      (await planLayer(context, {
        branch,
        parent: parent && (await layerOf(parent)),
        pin: parent ? pin : mainPin.pin.commit,
        additions: declared
          ? await prepareAdditions(context, declared, ["ontologies", ontology.name, "types", name], { branch, before })
          : NO_ADDITIONS,
        before,
        checkout: parent ? await checkoutOf(context, branch) : mainCheckout,
      }));
    layers.set(name, layer);
    return layer;
  };
  const wanted = new Set([COMMON_TYPE, ...ontology.types.map(({ name }) => name), ...spaces.map(({ type }) => type)]);
  for (const type of types.values()) if (wanted.has(type.name)) await layerOf(type);

  return {
    ...context,
    pin: { ...mainPin.pin, types: pins },
    pinNotices: await pinNotices(context, mainPin, pins),
    types,
    layers,
    mainIsShared,
    missingTypes,
    main: layers.get(COMMON_TYPE) as Layer,
  };
}
