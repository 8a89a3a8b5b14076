/** A larger file gets no diff, and is hashed and copied piece by piece instead of being loaded. */
export const LARGE_FILE_BYTES = 1_000_000;

/** "512 bytes", "1.5 kB", "200 MB" */
export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} ${bytes === 1 ? "byte" : "bytes"}`;
  const power = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["kB", "MB", "GB"][power - 1]}`;
}
