import vm from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

/** Jest's own environment, with a plain global object. Jest's is a proxy, through which every use of `Object` or `Promise` must go. */
export default class PlainGlobals extends TestEnvironment {
  constructor(...args) {
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    super(...args);
    vm.createContext = createContext;
  }
}
