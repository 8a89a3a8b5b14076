import type { InstalledJob as Installed, SchedulerName } from "../../generated/plan.js";

export type { Installed, SchedulerName };

/** A command to run again and again. */
export interface Job {
  /** Letters, digits and hyphens; the same for a manifest on every run. */
  id: string;
  /** An absolute path and its arguments. No shell reads them. */
  command: string[];
  everyMinutes: number;
  /** Added to the scheduler's own bare environment. */
  environment: Record<string, string>;
}

/** A job in one scheduler's words. Rendering gives this, and installing takes it. */
export interface Definition extends Installed {
  scheduler: SchedulerName;
  id: string;
}

/** `name` is the job's name in the scheduler. */
export interface Scheduler {
  /** The program that controls it. */
  program: string;
  /** The longest interval that it can keep and that is no longer than the one asked for. */
  interval(everyMinutes: number): number;
  render(name: string, job: Job): Definition["parts"];
  /** Gives nothing only when the job is known to be absent. */
  read(name: string): Promise<Installed | undefined>;
  install(name: string, wanted: Installed): Promise<void>;
  remove(name: string): Promise<void>;
}
