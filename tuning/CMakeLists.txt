clfuse_library(tuning clfuse_runtime nlohmann_json::nlohmann_json)
clfuse_schemas(clfuse_tuning *.fbs)
