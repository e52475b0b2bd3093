import type { Message } from '../graph/messages.ts';
import type { RunView } from '../runtime/runs/view.ts';
import type { RunEvent } from '../runtime/runs/watch-run.ts';
import type { StepView } from '../runtime/steps/view.ts';

/** A server-sent event of a run, as the API writes it and the client reads it. */
export type WireEvent =
  | { type: 'status'; data: Pick<RunView, 'status' | 'waitingFor' | 'interrupts'> }
  | { type: 'step'; id: string; data: StepView }
  | { type: 'token'; data: { text: string; callId: string } }
  | { type: 'reset'; data: { callId: string } }
  | { type: 'custom'; data: unknown }
  | { type: 'end'; data: RunView };

/** A server-sent event of a thread. */
export type WireMessage = { type: 'message'; id: string; data: Message };

export function toWire(event: Exclude<RunEvent, { type: 'quiet' }>): WireEvent {
  switch (event.type) {
    case 'step':
      return { type: 'step', id: String(event.ordinal), data: event.step };
    case 'custom':
      return event;
    case 'token':
      return { type: 'token', data: { text: event.text, callId: event.callId } };
    case 'reset':
      return { type: 'reset', data: { callId: event.callId } };
    case 'status': {
      const { status, waitingFor, interrupts } = event.run;
      return { type: 'status', data: { status, waitingFor, interrupts } };
    }
    case 'end':
      return { type: 'end', data: event.run };
  }
}
