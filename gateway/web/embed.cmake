# Writes OUTPUT: one C++ `Asset` initialiser for each of FILES, which are relative to FOLDER.

set(content_type.css "text/css; charset=utf-8")
set(content_type.html "text/html; charset=utf-8")
set(content_type.js "text/javascript; charset=utf-8")
set(content_type.svg "image/svg+xml")

set(initialisers "")
foreach(file IN LISTS FILES)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  if(NOT DEFINED content_type${extension})
    message(FATAL_ERROR "${FOLDER}/${file}: add its content type to ${CMAKE_CURRENT_LIST_FILE}")
  endif()
  file(READ ${FOLDER}/${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND initialisers "{\"/${file}\", \"${content_type${extension}}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${initialisers}")
