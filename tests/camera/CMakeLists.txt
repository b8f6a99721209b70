# FFmpeg's converter is the reference. A cross build may lack it.
find_library(SWSCALE_LIBRARY swscale)
find_library(AVUTIL_LIBRARY avutil)
if(SWSCALE_LIBRARY)
  clfuse_test(camera ${SWSCALE_LIBRARY} ${AVUTIL_LIBRARY})
else()
  message(WARNING "libswscale-dev is missing, so tests/camera is left out")
endif()
