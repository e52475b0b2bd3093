import { jest } from '@jest/globals';
import { type DatabaseError, Query } from 'pg';

/** Each statement is one of these. A spy on `Client` would miss the pool's clients, whose `query` is bound when they are made. */
const prototype = Query.prototype as unknown as {
  submit: (this: { text: string }, connection: unknown) => unknown;
  handleError: (error: DatabaseError, connection: unknown) => unknown;
};

/** The text of every statement that this process sends to PostgreSQL during `work`, which can watch the list grow. */
export async function statementsDuring(work: (sent: string[]) => Promise<unknown>): Promise<string[]> {
  const sent: string[] = [];
  const { submit } = prototype;
  const spy = jest.spyOn(prototype, 'submit').mockImplementation(function (this: { text: string }, connection) {
    sent.push(this.text);
    return submit.call(this, connection);
  });
  await work(sent).finally(() => spy.mockRestore());
  return sent;
}

/** Every error that PostgreSQL gives this process during `work`, also those that a retry hides. */
export async function databaseErrorsDuring(work: () => Promise<unknown>): Promise<DatabaseError[]> {
  const spy = jest.spyOn(prototype, 'handleError');
  try {
    await work();
    return spy.mock.calls.map(([error]) => error);
  } finally {
    spy.mockRestore();
  }
}
