/** What a stack says of where an error came from. */
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../runtime/package.ts';

function allFramesOf(thrown: unknown): string[] | undefined {
  const { stack } = Object(Object(thrown).cause ?? thrown) as { stack?: unknown };
  return (typeof stack === 'string' && stack.match(/(?<=^ +at )(?!<anonymous>).+/gm)) || undefined;
}

/** Where the author's code threw, without the message. */
export function framesOf(thrown: unknown): string[] | undefined {
  return allFramesOf(thrown)?.slice(0, 5);
}

/** A timer, a tick or a file's callback serves the one node that set it. A connection may serve many. */
export function isFromOneShotCallback(thrown: unknown): boolean {
  const oneShot = /node:internal\/(timers|process\/task_queues)|FSReqCallback/;
  return allFramesOf(thrown)?.some((frame) => oneShot.test(frame)) ?? false;
}

/** Whether it passed through an author's own file, and through none of Holdpoint's. */
export function isFromAuthor(thrown: unknown): boolean {
  const own = pathToFileURL(packagePath('dist')).href;
  const inFiles =
    allFramesOf(thrown)?.filter((frame) => /:\d+:\d+\)?$/.test(frame) && !/(^|\()node:/.test(frame)) ?? [];
  return inFiles.some((frame) => !frame.includes('node_modules')) && !inFiles.some((frame) => frame.includes(own));
}
