export { afterSales } from './after-sales/index.ts';
export type { AfterSalesOptions } from './after-sales/options.ts';
export { httpShop } from './after-sales/shop/http-shop.ts';
export type { Order, Refund, RefundRequest, Shop, TicketRequest } from './after-sales/shop/shop.ts';
export { stripeRefunds, type StripeRefundsOptions } from './after-sales/shop/stripe-refunds.ts';
