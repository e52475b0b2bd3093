import type { GuardState, GuardStore, SlotRequest } from '../../engine/guards/admit.ts';
import { afterReport, CLOSED } from '../../engine/guards/breaker.ts';
import { UNUSED } from '../../engine/guards/rate-limit.ts';
import type { BreakerPolicy } from '../../sdk/policies.ts';

type Place = SlotRequest & { isHeld: boolean };

export class InMemoryGuards implements GuardStore {
  readonly #states = new Map<string, GuardState>();
  /** By guard, how far its clock is ahead. */
  readonly #skippedMs = new Map<string, number>();
  /** Holders and waiters, in the order in which they asked. A slot belongs to the first `capacity` of its name. */
  #places: Place[] = [];

  constructor(private readonly now: () => number) {}

  knows(holderId: string): boolean {
    return this.#places.some((place) => place.holderId === holderId);
  }

  skip(name: string, ms: number): void {
    this.#skippedMs.set(name, (this.#skippedMs.get(name) ?? 0) + ms);
  }

  async read(name: string): Promise<GuardState> {
    return this.#stateOf(name);
  }

  lock(name: string): Promise<GuardState> {
    return this.read(name);
  }

  async save(name: string, state: GuardState): Promise<void> {
    this.#states.set(name, state);
  }

  report(name: string, policy: BreakerPolicy, callerId: string, healthy: boolean): void {
    const state = this.#stateOf(name);
    this.#states.set(name, { ...state, breaker: afterReport(state.breaker, policy, callerId, healthy, state.now) });
  }

  async takeSlot(request: SlotRequest): Promise<boolean> {
    const known = this.#places.find(({ name, holderId }) => name === request.name && holderId === request.holderId);
    const place = known ?? { ...request, isHeld: false };
    if (!known) this.#places.push(place);
    return (place.isHeld = this.#isInFront(place));
  }

  release(isOver: (place: Place) => boolean): void {
    this.#places = this.#places.filter((place) => !isOver(place));
  }

  /** Whether a slot that this step waits for has come to it. */
  hasGrant(stepId: string): boolean {
    return this.#places.some((place) => place.stepId === stepId && !place.isHeld && this.#isInFront(place));
  }

  #isInFront(place: Place): boolean {
    return this.#places.filter(({ name }) => name === place.name).indexOf(place) < place.capacity;
  }

  #stateOf(name: string): GuardState {
    const now = this.now() + (this.#skippedMs.get(name) ?? 0);
    return { breaker: CLOSED, rate: UNUSED, ...this.#states.get(name), now };
  }
}
