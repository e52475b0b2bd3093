import { AsyncLocalStorage } from 'node:async_hooks';
import vm from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

// Before Node 24, every storage that has been used slows every later promise, and Jest uses a new one for each file.
const usedStorages = new Set();
// oxlint-disable-next-line typescript/unbound-method
const { run } = AsyncLocalStorage.prototype;
AsyncLocalStorage.prototype.run = function (...args) {
  usedStorages.add(this);
  return run.apply(this, args);
};

/** Jest's own environment, without two of its costs. */
export default class QuickEnvironment extends TestEnvironment {
  constructor(...args) {
    // Jest's global object is a proxy, through which every use of `Object` or `Promise` must go.
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    super(...args);
    vm.createContext = createContext;
  }

  async teardown() {
    for (const storage of usedStorages) storage.disable();
    usedStorages.clear();
    await super.teardown();
  }
}
