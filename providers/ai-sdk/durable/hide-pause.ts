/**
 * A pause unwinds a node with an error. The AI SDK would catch that, tell its callbacks that a tool had failed, and go on
 * to its next step. So it is left waiting instead, as after a crash, and is collected once the node's pass has ended.
 */
export function hidePause<Value>(call: Promise<Value>): Promise<Value> {
  return call.catch((error: unknown) => {
    if (error instanceof Error && error.name === 'Pause') return new Promise<never>(() => {});
    throw error;
  });
}
