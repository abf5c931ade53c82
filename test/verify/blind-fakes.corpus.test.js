// Faked passes written by a model that had the design, and had not seen the verifier.
import { testCorpus } from '../support/corpus.js';

await testCorpus('test/corpus/blind');
