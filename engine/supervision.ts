/** How the engine tells its host when an author's code runs, so that a fault which no `catch` sees can be laid at a node. */
import { HoldpointError, type Failure } from '../graph/errors.ts';
import type { Agent } from '../sdk/agent.ts';
import { within } from './within.ts';

/** Long enough for any request that a node makes by itself, and short enough that stuck nodes free their seats. */
export const DEFAULT_IDLE_MS = 300_000;

export interface Author {
  node: string;
  tool?: string | undefined;
  /** It sends what cannot be sent again. */
  sendsOnce?: boolean;
  /** Hears of a stray error or an endless loop, perhaps long after the code has returned. */
  onFault?: (failure: Failure) => void;
  /** Hears of a stray error that may be another node's. It is this one's failure if the code then stands still. */
  onSuspicion?: (failure: Failure) => void;
}

export interface Supervision {
  /** Starts an author's code. Rejects with `NODE_BLOCKED` if that code has to be cut off. */
  enter<Value>(author: Author, work: () => Value | Promise<Value>): Promise<Value>;
  /** Calls an author's listeners at once. */
  notify(author: Author, work: () => void): void;
  /** Runs Holdpoint's own code for an author's, so that its timers and connections are not taken for the author's. */
  leave<Value>(work: () => Value): Value;
  /** As `leave`, for a call whose result the author's code goes on with. */
  call<Value>(work: () => Promise<Value>): Promise<Value>;
}

/** For a host that does not own its process, such as the test kit. */
export const UNSUPERVISED: Supervision = {
  enter: async (_author, work) => work(),
  notify: (_author, work) => work(),
  leave: (work) => work(),
  call: (work) => work(),
};

/** An object of Holdpoint's own for an author's code to use. Each of its methods leaves that code. */
export function unsupervised<Own extends object>(supervision: Supervision, own: Own): Own {
  return new Proxy(own, {
    get(target, name): unknown {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): unknown => supervision.leave(() => Reflect.apply(member, target, args));
    },
  });
}

export function isBlocked(error: unknown): error is HoldpointError {
  return error instanceof HoldpointError && error.code === 'NODE_BLOCKED';
}

/** Works out where a node leads. That runs the author's reducers and routers, which the node's own limits do not cover. */
export function superviseRouting<Value>(
  { agent, supervision }: { agent: Agent; supervision: Supervision },
  node: string,
  route: () => Promise<Value>,
): Promise<Value> {
  const { idleMs = DEFAULT_IDLE_MS } = agent.limits;
  return within(idleMs, supervision.enter({ node }, route), () => {
    throw new HoldpointError('NODE_TIMEOUT', `The router after "${node}" did not finish within ${idleMs} ms.`);
  });
}
