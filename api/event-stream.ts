import { once } from 'node:events';
import type { Response } from 'express';
import type { Watch } from '../runtime/runs/watch-run.ts';

export interface Frame {
  type: string;
  data: unknown;
  id?: string;
}

export const HEARTBEAT = ': heartbeat\n\n';

export function frameText({ type, data, id }: Frame): string {
  return `${id === undefined ? '' : `id: ${id}\n`}event: ${type}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** An answer that is written as a run goes on, and no faster than its reader takes it. */
export interface ResponseStream extends Omit<Watch, 'after'> {
  write(text: string): Promise<void>;
}

export function openResponseStream(
  response: Response,
  signal: AbortSignal,
  mediaType = 'text/event-stream',
): ResponseStream {
  // nginx holds an answer back until its buffer is full, unless it is told not to.
  response.writeHead(200, { 'content-type': `${mediaType}; charset=utf-8`, 'x-accel-buffering': 'no' }).flushHeaders();
  return {
    signal,
    isStalled: () => response.writableNeedDrain,
    onOverflow: () => void response.destroy(),
    async write(text) {
      if (!response.write(text)) await once(response, 'drain', { signal }).catch(() => {});
    },
  };
}
