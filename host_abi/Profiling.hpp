// The host's Workload.hpp includes this file and needs only <mutex> from it.
#pragma once

#include <mutex>
