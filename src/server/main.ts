/** What `serve` and `admin` call. It is a bundle of its own, so that no other command loads Hono or pg. */
export { asFailure } from '../base/failure.ts';
export { serve } from './serve.ts';
