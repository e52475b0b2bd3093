export { ApiError } from './api-error.ts';
export { createClient, type Client } from './create-client.ts';
export type { ClientOptions } from './transport.ts';
export type * from './types.ts';
