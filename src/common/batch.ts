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
