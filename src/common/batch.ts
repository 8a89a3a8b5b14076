/** Gathers the calls that are made in one turn of the event loop, and answers them with a single piece of work. */
export function batched<Input, Output>(
  answer: (inputs: Input[]) => Promise<Output[]>,
): (input: Input) => Promise<Output> {
  let open: { inputs: Input[]; outputs: Promise<Output[]> } | undefined;
  return async (input) => {
    if (!open) {
      const inputs: Input[] = [];
      const outputs = new Promise(setImmediate).then(() => {
        open = undefined;
        return answer(inputs);
      });
      open = { inputs, outputs };
    }
    const index = open.inputs.push(input) - 1;
    return (await open.outputs)[index] as Output;
  };
}

/**
 * Does one piece of work for all the items that came while the last piece was under way. The work must be all or
 * nothing: if it fails, each item is tried alone, so that one does not fail the others.
 */
export function coalesced<Item>(work: (items: Item[]) => Promise<void>): (item: Item) => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let open: { items: Item[]; done: Promise<void> } | undefined;
  return (item) => {
    if (!open) {
      const items: Item[] = [];
      const done = last.then(async () => {
        await new Promise(setImmediate);
        open = undefined;
        await work(items);
      });
      last = Promise.allSettled([done]);
      open = { items, done };
    }
    const { items, done } = open;
    items.push(item);
    return done.catch((error) => (items.length > 1 ? work([item]) : Promise.reject(error)));
  };
}
