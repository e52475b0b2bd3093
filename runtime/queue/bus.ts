import { EventEmitter } from 'node:events';
import { v7 as uuid } from 'uuid';
import type { Relay } from '../backends/backend.ts';

const MOMENT_MS = 50;
const ALL = Symbol('every topic');

type Envelope<Message> = [sender: string, messages: [topic: string, message: Message][]];

/**
 * Tells every process, this one at once. Nothing is stored, so a listener must treat a message as a hint, and look at
 * the database now and then as well.
 */
export class Bus<Message> {
  readonly #id = uuid();
  readonly #listeners = new EventEmitter().setMaxListeners(0);
  readonly #outbox: Envelope<Message>[1] = [];
  #sending: NodeJS.Immediate | undefined;
  #isSubscribed = false;

  constructor(
    private readonly relay: Relay | undefined,
    private readonly channel: string,
  ) {}

  /** A message that `canWait` leaves with the next one that cannot, or after a moment. */
  publish(topic: string, message: Message, { canWait = false } = {}): void {
    this.#deliver(topic, message);
    if (!this.relay) return;
    if (this.#outbox.push([topic, message]) === 1 && canWait) setTimeout(() => this.#send(), MOMENT_MS).unref();
    else if (!canWait && !this.#sending) this.#sending = setImmediate(() => this.#send());
  }

  /** Starts hearing from other processes. One that only publishes is spared their traffic. */
  connect(): void {
    if (this.#isSubscribed) return;
    this.#isSubscribed = true;
    this.relay?.subscribe(this.channel, (text) => {
      const [sender, messages] = JSON.parse(text) as Envelope<Message>;
      if (sender !== this.#id) for (const [topic, message] of messages) this.#deliver(topic, message);
    });
  }

  /** Returns the function that stops listening. */
  listen(topic: string, listener: (message: Message) => void): () => void {
    this.#listeners.on(topic, listener);
    return () => this.#listeners.off(topic, listener);
  }

  listenToAll(listener: (topic: string) => void): void {
    this.#listeners.on(ALL, listener);
  }

  #send(): void {
    this.#sending = undefined;
    if (this.#outbox.length > 0) this.relay?.publish(this.channel, JSON.stringify([this.#id, this.#outbox.splice(0)]));
  }

  #deliver(topic: string, message: Message): void {
    this.#listeners.emit(ALL, topic);
    this.#listeners.emit(topic, message);
  }
}
