#pragma once

namespace clfuse {

// Whether the process holds only Arm NN of the ABI that we were built for. If not, it warns once. Arm NN's
// loader checks only the backend API, whose version does not follow the ABI.
bool CheckHostAbi();

}  // namespace clfuse
