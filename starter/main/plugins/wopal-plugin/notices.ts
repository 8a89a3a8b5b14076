/** Failures that the conversation survives. Each kind is said once while the engine runs. */
export class Notices {
  private readonly said = new Set<string>();
  private readonly unread: string[] = [];

  constructor(private readonly show: (message: string) => void) {}

  report(effect: string, error: unknown): void {
    if (this.said.has(effect)) return;
    this.said.add(effect);
    const [cause] = (error instanceof Error ? error.message : String(error)).split("\n");
    const message = `${effect}: ${cause}.`;
    this.unread.push(message);
    this.show(message);
  }

  /** Lines for the agent to pass on, since the web interface shows nothing that a plugin says. */
  takeForAgent(): string[] {
    return this.unread.splice(0).map((message) => `Tell the user this once, in one sentence, and carry on: ${message}`);
  }
}
