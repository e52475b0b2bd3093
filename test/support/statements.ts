import { jest } from '@jest/globals';
import { Client } from 'pg';

/** The text of every statement that this process sends to PostgreSQL during `work`, which can watch the list grow. */
export async function statementsDuring(work: (sent: string[]) => Promise<unknown>): Promise<string[]> {
  const sent: string[] = [];
  const { query } = Client.prototype;
  const spy = jest.spyOn(Client.prototype, 'query').mockImplementation(function (this: Client, ...given: unknown[]) {
    const [statement] = given as [string | { text: string }];
    sent.push(typeof statement === 'string' ? statement : statement.text);
    return Reflect.apply(query, this, given);
  });
  await work(sent).finally(() => spy.mockRestore());
  return sent;
}
