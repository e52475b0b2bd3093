import { setImmediate as nextTurn } from 'node:timers/promises';
import { parse, PGlite, protocol, type QueryOptions, type Results, type Transaction } from '@electric-sql/pglite';

const { serialize } = protocol;

/** Far more than are in steady use. A list of parameters makes another statement for each of its lengths. */
export const MAX_STATEMENTS = 1000;

interface Statement {
  name: string;
  parameterTypes: number[];
}

/** The only ones that Prisma's adapter and our pool give. */
type Options = Pick<QueryOptions, 'rowMode' | 'parsers' | 'serializers'>;

/**
 * A PGlite that keeps its statements prepared. Its own `query` plans each one anew, which takes longer than running it.
 * A kept statement fails if its result's columns change, so migrate before other queries.
 */
export class PreparingPGlite extends PGlite {
  readonly #statements = new Map<string, Statement>();
  #named = 0;

  override async query<Row>(sql: string, values?: unknown[], options?: Options): Promise<Results<Row>> {
    // PGlite answers without leaving the microtask queue, so a busy one would starve every timer and socket.
    await nextTurn();
    await this._checkReady();
    return this._runExclusiveTransaction(() => this.#run(sql, values, options));
  }

  override transaction<Value>(work: (transaction: Transaction) => Promise<Value>): Promise<Value> {
    return super.transaction((transaction) => {
      transaction.query = (sql, values, options) =>
        transaction.closed ? Promise.reject(new Error('The transaction has ended.')) : this.#run(sql, values, options);
      return work(transaction);
    });
  }

  #run<Row>(sql: string, given: unknown[] = [], options: Options = {}): Promise<Results<Row>> {
    return this.runExclusive(async () => {
      const { name, parameterTypes } = this.#statements.get(sql) ?? (await this.#prepare(sql));
      const values = given.map((value, index) => {
        const type = parameterTypes[index] ?? 0;
        const write = options.serializers?.[type] ?? this.serializers[type] ?? String;
        return value === null || value === undefined ? null : write(value);
      });
      const answer = await this.#send(
        serialize.bind({ statement: name, values }),
        serialize.describe({ type: 'P' }),
        serialize.execute(),
      );
      return parse.parseResults(answer, this.parsers, options)[0] as Results<Row>;
    });
  }

  async #prepare(sql: string): Promise<Statement> {
    if (this.#statements.size >= MAX_STATEMENTS) {
      await this.execProtocolStream(serialize.query('DEALLOCATE ALL'));
      this.#statements.clear();
    }
    const name = `s${this.#named++}`;
    const answer = await this.#send(serialize.parse({ name, text: sql }), serialize.describe({ type: 'S', name }));
    const statement = { name, parameterTypes: parse.parseDescribeStatementResults(answer) };
    this.#statements.set(sql, statement);
    return statement;
  }

  #send(...messages: Uint8Array[]): ReturnType<PGlite['execProtocolStream']> {
    return this.execProtocolStream(Buffer.concat([...messages, serialize.sync()]));
  }
}
