/** Something of a home that the imported manifest leaves out, or says differently. */
export interface Remark {
  /** What it is about, such as `space:work`. */
  id: string;
  summary: string;
  next?: string;
}
