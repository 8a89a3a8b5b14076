/** The part of `tokenizer.json` that wopal reads. */
export interface TokenizerFile {
  model: { type: string; unk_id: number; vocab: [piece: string, score: number][] };
  added_tokens: { id: number; content: string }[];
}

/** The part of `@huggingface/tokenizers` that wopal uses. */
export type TokenizerClass = new (
  file: TokenizerFile,
  config: object,
) => { normalizer: ((text: string) => string) | null; encode(text: string): { ids: number[]; tokens: string[] } };

/** SentencePiece's longest piece. */
const MAX_PIECE_CHARACTERS = 16;
const SPACE = "▁";

/**
 * Gives the function from a text to its token ids. The library takes seconds and 250 MB to index the 250,000 pieces of
 * a multilingual vocabulary, so each text gets a tokenizer with only the pieces that occur in it.
 */
export function openTokenizer(
  Tokenizer: TokenizerClass,
  file: TokenizerFile,
  config: object,
): (text: string) => number[] {
  const { type, vocab, unk_id: unknown } = file.model;
  if (type !== "Unigram") {
    const whole = new Tokenizer(file, config);
    return (text) => whole.encode(text).ids;
  }
  const ids = new Map<string, number>();
  for (const [id, [piece]] of vocab.entries()) ids.set(piece, id);
  const narrowedTo = (pieces: Set<number>): InstanceType<TokenizerClass> => {
    const own = [...new Set([unknown, ...pieces])].flatMap((id) => vocab.slice(id, id + 1));
    const added_tokens = file.added_tokens.map((token, index) => ({ ...token, id: own.length + index }));
    return new Tokenizer({ ...file, added_tokens, model: { type, unk_id: 0, vocab: own } }, config);
  };
  const { normalizer } = narrowedTo(new Set());

  return (text) => {
    const characters = [...` ${normalizer?.(text) ?? text}`.replace(/\s+/g, SPACE)];
    const pieces = new Set<number>();
    for (const start of characters.keys()) {
      let piece = "";
      for (const character of characters.slice(start, start + MAX_PIECE_CHARACTERS)) {
        piece += character;
        pieces.add(ids.get(piece) ?? unknown);
      }
    }
    const { tokens } = narrowedTo(pieces).encode(text);
    return tokens.map((token) => ids.get(token) ?? unknown);
  };
}
