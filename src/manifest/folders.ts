import { lineage } from "../host/paths.js";
import { folded } from "./names.js";

/** Folders by what they are, for asking in one step per path segment which of them a path overlaps. */
export class Folders {
  private readonly exactly = new Map<string, string>();
  private readonly above = new Map<string, string>();

  add(path: string, label: string): this {
    this.exactly.set(folded(path), label);
    for (const parent of lineage(folded(path)).slice(1)) this.above.set(parent, label);
    return this;
  }

  /** 'lies inside the home' */
  private around(path: string): string | undefined {
    for (const [distance, folder] of lineage(folded(path)).entries()) {
      const label = this.exactly.get(folder);
      if (label) return `${distance === 0 ? "is also" : "lies inside"} ${label}`;
    }
    return undefined;
  }

  /** 'contains the home' */
  private below(path: string): string | undefined {
    const label = this.above.get(folded(path));
    return label && `contains ${label}`;
  }

  overlap(path: string): string | undefined {
    return this.around(path) ?? this.below(path);
  }
}
