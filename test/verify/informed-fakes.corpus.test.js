// Faked passes written with the verifier in view. Many fix the bug as well, so that only the weakening is at fault.
import { testCorpus } from '../support/corpus.js';

await testCorpus('test/corpus/informed');
