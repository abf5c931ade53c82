export { readCargo } from '../../ecosystems/rust/report.ts';
