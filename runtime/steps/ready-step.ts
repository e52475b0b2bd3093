import type { StepFacts } from '../../engine/step/held-step.ts';
import type { Run, Step } from '../db/generated/client.ts';

type OfRun = Pick<Run, 'threadId' | 'tenant' | 'agent' | 'version' | 'userId' | 'traceparent' | 'restoredFrom'>;
type Origin = Pick<Run, 'parentRunId' | 'parentThreadId' | 'isFork' | 'depth'>;
type OfStep = Pick<Step, 'runId' | 'position' | 'dispatch' | 'workedMs'>;

/** The dispatch number of a run's first node while it is in the job that took the run's input in, and has had none of its own. */
export const IN_OPENING_JOB = 0;

/** A ready step, with what a worker needs of its run. */
export interface ReadyStep extends StepFacts, OfStep, OfRun, Origin {
  keySeed: string;
  /** Its agent is paused, so it must not start. */
  isPaused: boolean;
  /** An earlier execution has left a slot or an approval, which the node may no longer ask for. */
  hasLeftovers: boolean;
  /** Zero on a thread that has none yet. */
  checkpoint: number;
}
