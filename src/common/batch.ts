/** Answers with a single piece of work all the calls of one turn of the event loop, and those made while the last piece was under way. */
export function batched<Input, Output>(
  answer: (inputs: Input[]) => Promise<Output[]>,
): (input: Input) => Promise<Output> {
  let last: Promise<unknown> = Promise.resolve();
  let open: { inputs: Input[]; outputs: Promise<Output[]> } | undefined;
  return async (input) => {
    if (!open) {
      const inputs: Input[] = [];
      const outputs = last.then(async () => {
        await new Promise(setImmediate);
        open = undefined;
        return answer(inputs);
      });
      last = Promise.allSettled([outputs]);
      open = { inputs, outputs };
    }
    const index = open.inputs.push(input) - 1;
    return (await open.outputs)[index] as Output;
  };
}

/** `batched` for work that is all or nothing. If it fails, each item is tried alone, so that one does not fail the others. */
export function coalesced<Item>(work: (items: Item[]) => Promise<void>): (item: Item) => Promise<void> {
  const doneTogether = batched(async (items: Item[]): Promise<boolean[]> => {
    const isDone = await work(items).then(
      () => true,
      (error) => (items.length > 1 ? false : Promise.reject(error)),
    );
    return items.map(() => isDone);
  });
  return async (item) => {
    if (!(await doneTogether(item))) await work([item]);
  };
}
