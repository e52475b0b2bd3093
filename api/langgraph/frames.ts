/**
 * Turns a run's events into LangGraph's. A step gives its messages, its update and, if it closed its round, the state.
 * Each of those has the id `<step's ordinal>-<how many more the step gives>`, so a reader can come back at any of them.
 */
import { z } from 'zod';
import { listIn } from '../../graph/changes.ts';
import type { Json } from '../../graph/json.ts';
import { textOf } from '../../graph/messages.ts';
import { findRun, type RunRow } from '../../runtime/access/ownership.ts';
import { checkpointWrittenBy, openingCheckpoint, type Progress } from '../../runtime/runs/progress.ts';
import type { RunView } from '../../runtime/runs/view.ts';
import type { RunEvent } from '../../runtime/runs/watch-run.ts';
import type { StepView } from '../../runtime/steps/view.ts';
import type { Frame } from '../event-stream.ts';
import type { LangChainMessage } from './messages.ts';
import { listOf } from './options.ts';
import { isPaused, type Values, type Presenter } from './presenter.ts';

export const MODES = ['values', 'updates', 'messages-tuple', 'custom'] as const;
export type Mode = (typeof MODES)[number];
export const modesOption = listOf(z.enum(MODES));

/** What a reader has already: the steps up to `ordinal`, but for the last `left` frames of that one. */
export interface Position extends Partial<Progress> {
  ordinal: number;
  left?: number;
}

/** Undefined for LangGraph's "-1", which asks for everything. */
export const lastEventId = z
  .string()
  .regex(/^(-1?|\d{1,9}-\d{1,9}|)$/, 'must be the id of an event, or -1')
  .transform((id): Position | undefined => {
    const [ordinal, left] = id.split('-');
    return ordinal ? { ordinal: Number(ordinal), left: Number(left) } : undefined;
  });

/** Whether LangGraph would call the run over. */
export function isFinal(event: RunEvent): event is RunEvent & { run: RunView } {
  return event.type === 'end' || (event.type === 'status' && isPaused(event.run));
}

/** The state that a run has come to, with what it waits for. */
export async function resultOf(presenter: Presenter, { tenant }: RunRow, run: RunView): Promise<Values> {
  const { checkpoint } = await findRun(presenter.runtime.db, { tenant }, run.id);
  const values = await presenter.valuesAt(run, run.threadId, checkpoint);
  return isPaused(run) ? { ...values, __interrupt__: presenter.interrupts(run) } : values;
}

export class FrameBuilder {
  /** By model call, whose id is also its message's: the text so far, and the node that asked. */
  readonly #drafts = new Map<string, { text: string; node: string | undefined }>();
  #hasOpened: boolean;
  #attempt = 0;

  constructor(
    private readonly presenter: Presenter,
    private readonly run: RunRow,
    private readonly modes: readonly Mode[],
    private readonly from: Position | undefined,
  ) {
    this.#hasOpened = !modes.includes('values') || from?.left !== undefined;
  }

  /** The ordinal of the last step that the reader has all of. */
  get after(): number {
    return (this.from?.ordinal ?? 0) - (this.from?.left ? 1 : 0);
  }

  /** On a second metadata frame, LangGraph's `useStream` drops the text that it was shown since the last state. */
  metadata(): Frame {
    return { type: 'metadata', data: { run_id: this.run.id, thread_id: this.run.threadId, attempt: ++this.#attempt } };
  }

  async *framesOf(event: RunEvent): AsyncGenerator<Frame> {
    if (!this.#hasOpened) yield* this.#opening();
    if (isFinal(event)) yield* this.#closing(event.run);
    else if (event.type === 'step') yield* this.#step(event.ordinal, event.step);
    else if (event.type === 'custom' && this.modes.includes('custom')) yield event;
    else if (event.type === 'token' && this.modes.includes('messages-tuple')) yield this.#token(event);
    else if (event.type === 'reset' && this.#drafts.has(event.callId)) {
      this.#drafts.clear();
      yield this.metadata();
    }
  }

  async *#opening(): AsyncGenerator<Frame> {
    const seq = this.from?.checkpoint ?? (await openingCheckpoint(this.presenter.runtime.db, this.run.id));
    if (seq === null) return;
    this.#hasOpened = true;
    yield { type: 'values', id: `${this.after}-0`, data: await this.#valuesAt(seq) };
  }

  async #token({ callId: id, text }: { callId: string; text: string }): Promise<Frame> {
    const draft = this.#drafts.get(id) ?? {
      text: '',
      node: (await this.presenter.runtime.db.call.findUnique({ where: { id }, select: { node: true } }))?.node,
    };
    this.#drafts.set(id, { ...draft, text: draft.text + text });
    return this.#message({ id, type: 'ai', content: text }, draft.node);
  }

  async *#step(ordinal: number, step: StepView): AsyncGenerator<Frame> {
    const { presenter, run, modes, from } = this;
    const update = presenter.values(run, step.update ?? {});
    const fields = presenter.messageFields(run);
    const messages = fields.flatMap((field) => listIn(update[field] as Json) as unknown as LangChainMessage[]);
    const shows = modes.includes('messages-tuple') && messages.length > 0 && (await presenter.showsFrom(run, step.id));
    const seq = modes.includes('values') && (await checkpointWrittenBy(presenter.runtime.db, step.id));
    // A frame that is not wanted keeps its place, so that ids mean the same whichever modes a reader comes back with.
    const frames: (Frame | false | 0 | undefined)[] = [
      ...messages.map((message) => shows && shows(message) && this.#message(this.#unsent(message), step.node)),
      modes.includes('updates') && { type: 'updates', data: { [step.node]: presenter.isEndUser ? null : update } },
      seq && { type: 'values', data: await this.#valuesAt(seq) },
    ];
    for (const { id } of step.calls) this.#drafts.delete(id);
    for (const [index, frame] of frames.entries()) {
      const left = frames.length - 1 - index;
      const isKnown = ordinal === from?.ordinal && left >= (from.left ?? 0);
      if (frame && !isKnown) yield { ...frame, id: `${ordinal}-${left}` };
    }
  }

  /** A reader joins the chunks of one id, so what it got as tokens must not come again. */
  #unsent(message: LangChainMessage): LangChainMessage {
    const sent = this.#drafts.get(message.id)?.text;
    if (sent === undefined) return message;
    const text = textOf(message);
    // Joining keeps only the calls that come as chunks.
    const chunks = (message.tool_calls as { args: object }[] | undefined)?.map((call, index) => ({
      ...call,
      type: 'tool_call_chunk',
      args: JSON.stringify(call.args),
      index,
    }));
    return { ...message, content: text.startsWith(sent) ? text.slice(sent.length) : '', tool_call_chunks: chunks };
  }

  #message(message: LangChainMessage, node: string | undefined): Frame {
    const { id, threadId, agent } = this.run;
    const metadata = { langgraph_node: node, run_id: id, thread_id: threadId, graph_id: agent, assistant_id: agent };
    return { type: 'messages', data: [message, { ...metadata, tags: [] }] };
  }

  async *#closing(run: RunView): AsyncGenerator<Frame> {
    const { presenter, modes } = this;
    if (isPaused(run)) {
      if (modes.includes('updates')) yield { type: 'updates', data: { __interrupt__: presenter.interrupts(run) } };
      if (modes.includes('values')) yield { type: 'values', data: await resultOf(presenter, this.run, run) };
    }
    const error = presenter.error(run);
    yield error ? { type: 'error', data: error } : { type: 'end', data: null };
  }

  #valuesAt(seq: number): Promise<Values> {
    return this.presenter.valuesAt(this.run, this.run.threadId, seq);
  }
}
