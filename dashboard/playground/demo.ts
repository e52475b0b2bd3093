export const DEMO_AGENT = 'after-sales';
export const DEMO_CUSTOMER = 'demo';

/** Each is about one of the demo shop's orders. The first asks for a part, so that it can be repeated. */
export const SAMPLES = ['refund', 'status', 'large', 'defect', 'person'] as const;
