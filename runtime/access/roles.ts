import { z } from 'zod';

export const roleSchema = z.enum(['admin', 'approver', 'viewer', 'client']);

/** The roles of people. Each may do all that the one before it may. */
export const STAFF_ROLES = ['viewer', 'approver', 'admin'] as const;

export type StaffRole = (typeof STAFF_ROLES)[number];
