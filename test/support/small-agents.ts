import {
  appended,
  defineAgent,
  END,
  messages,
  START,
  StateGraph,
  z,
  type Context,
  type StateOf,
  type UpdateOf,
} from 'holdpoint';

const fields = {
  n: z.number().default(0),
  key: z.string().default(''),
  log: appended(z.unknown()),
  messages: messages(),
};

export type SmallState = StateOf<typeof fields>;
type Node = (
  state: SmallState,
  ctx: Context,
) => UpdateOf<typeof fields> | void | Promise<UpdateOf<typeof fields> | void>;
type Options = Omit<Parameters<typeof defineAgent<typeof fields>>[0], 'name' | 'graph'>;

/** An agent that runs these nodes one after another. */
export function lineAgent(name: string, nodes: Record<string, Node>, options: Options = {}) {
  const graph = new StateGraph(fields);
  let last: string = START;
  for (const [node, body] of Object.entries(nodes)) {
    graph.addNode(node, body).addEdge(last, node);
    last = node;
  }
  return defineAgent({ name, graph: graph.addEdge(last, END).compile(), ...options });
}

/** Holds whoever awaits `passed` until a test calls `open`. */
export function latch() {
  let open!: () => void;
  const passed = new Promise<void>((resolve) => (open = resolve));
  return { open, passed };
}

export const times = <Value>(count: number, make: (index: number) => Promise<Value>) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** The code of what a call threw, for a node that logs it. */
export const codeOf = (error: unknown) => (error as { code: string }).code;
