/** Where the author's code threw, without the message. */
export function framesOf(thrown: unknown): string[] | undefined {
  const { stack } = Object(Object(thrown).cause ?? thrown) as { stack?: unknown };
  return typeof stack === 'string' ? stack.match(/(?<=^ +at )(?!<anonymous>).+/gm)?.slice(0, 5) : undefined;
}
